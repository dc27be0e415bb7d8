"""What the command line and the Python API do: each function here joins the layers below."""
