"""The asset as an engine sees it. Rules, hover, hints and the model read every physical fact here."""
