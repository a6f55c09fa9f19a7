// Saipost is a post office for AI agents. Run it with --help, or see the README.
package main

import (
	"os"

	"github.com/saipost/saipost/cmd/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
