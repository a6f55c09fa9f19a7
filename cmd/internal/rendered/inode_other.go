//go:build !unix

package rendered

import (
	"io/fs"
	"os"
)

func hasOtherLinks(fs.FileInfo) bool { return false }

func keepOwner(*os.File, fs.FileInfo) {}
