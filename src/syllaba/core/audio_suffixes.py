"""The file name suffixes that mark a file in a directory as audio or video."""

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".opus", ".ogg", ".oga", ".m4a", ".m4b", ".aac", ".wma", ".amr"),
    *(".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".w64", ".rf64", ".sph", ".pcm"),
    *(".mp2", ".ac3", ".wv", ".mka", ".weba"),
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv", ".mpg"),
    *(".mpeg", ".mts", ".m2ts"),
)
