//go:build !linux && !darwin && !windows

package disk

import "errors"

// SpaceAt measures the file system that holds dir.
func SpaceAt(string) (Space, error) { return Space{}, errors.ErrUnsupported }
