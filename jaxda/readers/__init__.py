"""Signal files and manifests, as instruments and people save them."""
