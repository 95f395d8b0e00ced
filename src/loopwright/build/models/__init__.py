"""Array models as programs and libraries. `support` holds the code that goes into every one unchanged."""
