"""The stage worker runs the rules on composed scenes, and runs them again only where an edit reaches."""
