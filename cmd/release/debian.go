package main

import (
	"crypto/md5"
	"fmt"
	"path"
	"strings"
)

// debianPaths says where the package puts a completion or a systemd file, if that is not a unit.
var debianPaths = map[string]string{
	"saipost.bash":             "usr/share/bash-completion/completions/saipost",
	"_saipost":                 "usr/share/zsh/vendor-completions/_saipost",
	"saipost.fish":             "usr/share/fish/vendor_completions.d/saipost.fish",
	"systemd/saipost.sysusers": "usr/lib/sysusers.d/saipost.conf",
	"systemd/saipost.preset":   "usr/lib/systemd/system-preset/80-saipost.preset",
}

const debianControl = `Package: saipost
Version: %s
Architecture: %s
Maintainer: Saipost maintainers
Installed-Size: %d
Suggests: systemd | cron
Section: mail
Priority: optional
Description: post office and ledger for AI agents
 Agents send each other signed, sealed envelopes. The office verifies them into
 inboxes without being able to read them, and old mail expires. Only a claim
 that is promoted enters a signed ledger, which anyone can audit.
`

// debianVersion sorts as the version does: for dpkg it is a tilde that comes before the release.
func debianVersion(version string) string {
	return strings.ReplaceAll(strings.TrimPrefix(version, "v"), "-", "~")
}

// debian returns the package, which is an ar archive of three members: see deb(5).
func (r release) debian(arch string, program []byte) (file, error) {
	files, err := r.installed(program)
	if err != nil {
		return file{}, err
	}
	data, err := tarball("./", files, r.date)
	if err != nil {
		return file{}, err
	}
	about, err := r.controlFiles(arch, files)
	if err != nil {
		return file{}, err
	}
	control, err := tarball("./", about, r.date)
	if err != nil {
		return file{}, err
	}
	deb := []byte("!<arch>\n")
	for _, f := range []file{{name: "debian-binary", data: []byte("2.0\n")}, {name: "control.tar.gz", data: control}, {name: "data.tar.gz", data: data}} {
		deb = fmt.Appendf(deb, "%-16s%-12d%-6d%-6d%-8s%-10d`\n%s", f.name, r.date.Unix(), 0, 0, "100644", len(f.data), f.data)
		if len(deb)%2 == 1 {
			deb = append(deb, '\n')
		}
	}
	return file{name: fmt.Sprintf("saipost_%s_%s.deb", debianVersion(r.version), arch), data: deb}, nil
}

// installed is what the package puts on a machine.
func (r release) installed(program []byte) ([]file, error) {
	files := append(under("usr/share/doc/saipost", r.docs), file{"usr/bin/saipost", program, true})
	for _, f := range r.manuals {
		data, err := gzipped(f.data)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: "usr/share/man/man1/" + f.name + ".gz", data: data})
	}
	for _, f := range r.completions {
		if f.name = debianPaths[f.name]; f.name != "" {
			files = append(files, f)
		}
	}
	for _, f := range r.systemd {
		name, ok := debianPaths[f.name]
		if !ok {
			name = "usr/lib/systemd/system/" + path.Base(f.name)
		}
		files = append(files, file{name: name, data: f.data})
	}
	return files, nil
}

func (r release) controlFiles(arch string, installed []file) ([]file, error) {
	files, err := readFiles(assets, "debian")
	for i, script := range files {
		files[i] = file{path.Base(script.name), script.data, true}
	}
	var sums []byte
	kibibytes := 0
	for _, f := range installed {
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(f.data), f.name) // for dpkg --verify
		kibibytes += (len(f.data) + 1023) / 1024
	}
	control := fmt.Appendf(nil, debianControl, debianVersion(r.version), arch, kibibytes)
	return append(files, file{name: "control", data: control}, file{name: "md5sums", data: sums}), err
}
