"""Why a site scores as it does, and what edits and variants do to it."""
