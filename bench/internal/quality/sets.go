package quality

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// line is an item of corpus.jsonl, or a question of queries.jsonl.
type line struct {
	ID       string   `json:"id"`
	Group    string   `json:"group"`
	Text     string   `json:"text"`
	Relevant []string `json:"relevant"` // the ids of the items that answer a question
}

// group is some items in the order in which they were written, and the questions that are asked of them alone.
type group struct {
	name             string
	items, questions []line
}

func readLines(path string) (lines []line, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var l line
		err := decoder.Decode(&l)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, len(lines)+1, err)
		}
		lines = append(lines, l)
	}
	return lines, nil
}

// readSet returns the groups of a folder that have questions.
func readSet(dir string) (groups []*group, err error) {
	items, err := readLines(filepath.Join(dir, "corpus.jsonl"))
	if err != nil {
		return nil, err
	}
	questions, err := readLines(filepath.Join(dir, "queries.jsonl"))
	if err != nil {
		return nil, err
	}
	named := map[string]*group{}
	for _, q := range questions {
		if named[q.Group] == nil {
			named[q.Group] = &group{name: q.Group}
			groups = append(groups, named[q.Group])
		}
		named[q.Group].questions = append(named[q.Group].questions, q)
	}
	for _, item := range items {
		if g := named[item.Group]; g != nil {
			g.items = append(g.items, item)
		}
	}
	return groups, nil
}
