"""`headseg serve`. One process speaks HTTP, and worker processes do all that looks inside an upload."""
