"""Built-in datasets, the table reader, column encoding and splits."""

import os

# Polars keeps freed memory for over a second, so a table's columns would still count when
# training begins: a third more at the peak. It reads this setting when it is first imported.
os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")
