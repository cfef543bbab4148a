"""What a person does to a book: add, fund, adopt, close, and change its policy."""
