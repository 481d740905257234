"""The stage worker: runs the rules on composed scenes, and again only where an edit reaches."""
