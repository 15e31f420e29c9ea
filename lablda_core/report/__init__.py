"""One offline HTML file that says whether a model is good, what it learned, and where it fails."""
