"""One module for each eval format. `registry` lists them."""
