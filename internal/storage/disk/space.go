package disk

// Space is the size of a file system, and how much of it this user may still fill, in bytes.
type Space struct{ Size, Free int64 }
