"""What holds while processes, databases and providers fail. All the models are simulated."""
