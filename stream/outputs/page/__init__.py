"""One HTML page with three uses: live status, a self-contained file, and a notebook view.

Python computes every figure and hands it over as JSON. The scripts in assets/ only draw.
"""
