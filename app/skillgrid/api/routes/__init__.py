"""The routes, a module for each noun. They translate HTTP."""
