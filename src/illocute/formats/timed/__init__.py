"""Transcripts whose utterances have times: ELAN, TextGrid, CHAT, subtitles and Whisper's JSON."""
