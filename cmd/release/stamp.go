package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// stamp is all that a release holds besides the source. The clock is no part of it.
type stamp struct {
	version string    // such as v1.2.3
	date    time.Time // of every file
}

// undated is the first date that a zip file can hold.
var undated = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

// findStamp takes the version given and SOURCE_DATE_EPOCH, and from git whichever of them is missing.
func findStamp(ctx context.Context, root, version string) (s stamp, err error) {
	if version != "" && (!semver.IsValid(version) || semver.Canonical(version)+semver.Build(version) != version) {
		return s, fmt.Errorf("the version %q is not of the form v1.2.3 or v1.2.3-rc.1", version)
	}
	s = stamp{version: "v0.0.0-unversioned", date: undated}
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	// Without a .git of our own, git would describe some repository further up.
	if _, missing := os.Stat(filepath.Join(root, ".git")); missing == nil && (version == "" || epoch == "") {
		if s, err = describe(ctx, root); err != nil {
			return s, fmt.Errorf("%w\nTo build without git, give -version and set SOURCE_DATE_EPOCH", err)
		}
	}
	if version != "" {
		s.version = version
	}
	if epoch != "" {
		if s.date, err = parseEpoch(epoch); err != nil {
			return s, fmt.Errorf("SOURCE_DATE_EPOCH: %w", err)
		}
	}
	return s, nil
}

// describe names a commit as the go command does: by its tag, or else by a pseudo-version.
func describe(ctx context.Context, root string) (s stamp, err error) {
	head, err := ask(ctx, root, "git", "log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return s, err
	}
	commit, seconds, _ := strings.Cut(head, " ")
	if s.date, err = parseEpoch(seconds); err != nil {
		return s, err
	}
	if s.version, err = highestTag(ctx, root, "--points-at"); err != nil {
		return s, err
	}
	if s.version == "" {
		older, err := highestTag(ctx, root, "--merged")
		if err != nil {
			return s, err
		}
		s.version = module.PseudoVersion(semver.Major(older), older, s.date, commit[:12])
	}
	changes, err := ask(ctx, root, "git", "status", "--porcelain")
	if changes != "" {
		s.version += "+dirty"
	}
	return s, err
}

// highestTag is the highest version among the tags that stand in that relation to HEAD, or empty.
func highestTag(ctx context.Context, root, relation string) (highest string, err error) {
	tags, err := ask(ctx, root, "git", "tag", relation, "HEAD")
	for tag := range strings.FieldsSeq(tags) {
		if semver.Canonical(tag) == tag && semver.Compare(tag, highest) > 0 {
			highest = tag
		}
	}
	return highest, err
}

func parseEpoch(text string) (time.Time, error) {
	seconds, err := strconv.ParseUint(text, 10, 32)
	return time.Unix(max(int64(seconds), undated.Unix()), 0).UTC(), err
}
