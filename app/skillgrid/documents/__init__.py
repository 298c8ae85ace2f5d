"""Reading the spreadsheets, Word documents, presentations, PDFs and images that models make.

The server imports only `document` and `reader`. The other modules run in a child process.
"""
