"""One ordered map: inline, on threads, in processes or on a Dask cluster."""
