// Saipost is a post office for AI agents. Run it with --help, or see the README.
package main

import (
	"crypto/ed25519"
	"os"

	"github.com/saipost/saipost/cmd/internal/cli"
)

func main() {
	// Nearly every command signs, and the first key costs over a millisecond for a table. That can be made beside the rest of the start.
	if len(os.Args) > 1 && os.Args[1] != "version" {
		go ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	}
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
