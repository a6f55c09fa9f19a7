package main

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// manuals returns a man page for every command.
func manuals(s stamp) (pages []file, err error) {
	commands := family(cli.Tree())
	for _, cmd := range commands {
		asMarkdown(cmd)
	}
	for _, cmd := range commands {
		var page bytes.Buffer
		cmd.DisableAutoGenTag = true
		if err := doc.GenMan(cmd, &doc.GenManHeader{Section: "1", Date: &s.date, Source: "Saipost " + s.version, Manual: "Saipost manual"}, &page); err != nil {
			return nil, err
		}
		pages = append(pages, file{name: strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1", data: page.Bytes()})
	}
	return pages, nil
}

func family(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			all = append(all, family(child)...)
		}
	}
	return all
}

var (
	markup   = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, "~", `\~`)
	indented = regexp.MustCompile(`(?m)(^[ \t]+\S.*\n?)+`)
)

// asMarkdown rewrites plain help, which cobra/doc reads as Markdown, so that it loses no character and no table.
func asMarkdown(cmd *cobra.Command) {
	var long strings.Builder
	blocks := indented.FindAllString(cmd.Long, -1)
	for i, prose := range indented.Split(cmd.Long, -1) {
		for j, span := range strings.Split(prose, "`") {
			if j%2 == 0 {
				long.WriteString(markup.Replace(span))
			} else {
				long.WriteString("`" + span + "`")
			}
		}
		if i < len(blocks) {
			long.WriteString("\n```\n" + strings.TrimRight(blocks[i], "\n") + "\n```\n\n")
		}
	}
	cmd.Long = long.String()
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		flag.Usage = markup.Replace(usage)
	})
}

// completions returns a script for each shell, under the name that the shell looks for.
func completions() ([]file, error) {
	var bash, zsh, fish, powershell bytes.Buffer
	root := cli.Tree()
	err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh),
		root.GenFishCompletion(&fish, true), root.GenPowerShellCompletionWithDesc(&powershell))
	return []file{
		{name: "saipost.bash", data: bash.Bytes()}, {name: "_saipost", data: zsh.Bytes()},
		{name: "saipost.fish", data: fish.Bytes()}, {name: "saipost.ps1", data: powershell.Bytes()},
	}, err
}
