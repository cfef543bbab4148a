from tests.kit.lived import home  # noqa: F401
