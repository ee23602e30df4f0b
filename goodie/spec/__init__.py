"""What a study is made of: declarations, settings, a trial and its key. No torch."""
