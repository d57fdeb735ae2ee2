"""The task registry and the adapters, each written once for every task."""
