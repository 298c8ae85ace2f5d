"""What work is expected to cost, and the gate before it starts."""
