"""What people see of array models."""
