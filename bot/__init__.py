"""The weekly cycle, books, brokers, the ledger, the service and the dashboard."""
