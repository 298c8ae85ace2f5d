"""Eval files, recognised by their content: `reader` takes them in and `writer` out."""
