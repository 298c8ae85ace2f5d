"""What all paid work shares: intake, lease, budget, journal, events and ending."""
