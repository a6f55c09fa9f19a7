package disk

import "golang.org/x/sys/windows"

// SpaceAt measures the file system that holds dir.
func SpaceAt(dir string) (Space, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return Space{}, err
	}
	var free, size uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, &size, nil)
	return Space{Size: int64(size), Free: int64(free)}, err
}
