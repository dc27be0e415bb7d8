"""Tables, statistics, figures and the HTML report."""
