package mcp

import (
	"fmt"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestArgumentsAreReadAsTheyWereMeant(t *testing.T) {
	type args struct {
		ID    string   `json:"id"`
		Limit int      `json:"limit,omitempty"`
		Skip  bool     `json:"skip,omitempty"`
		Tags  []string `json:"tags,omitempty"`
	}
	schema := schemaFor[args]()
	for given, want := range map[string]string{
		`{"id":"a","limit":null,"skip":"","tags":null}`:   "{a 0 false []}",
		`{"id":["a","b"],"limit":" 5","skip":"True"}`:     "{a\nb 5 true []}",
		`{"id":123456789e12,"limit":0.5,"tags":"x"}`:      "{123456789e12 1 false [x]}",
		`{"id":"","limit":"2.2","skip":0,"tags":["x",7]}`: "{ 2 false [x 7]}",
		`{"id":"a","tags":" [\"x y\", \"z,\"]"}`:          "{a 0 false [x y z,]}",
		`{"id":"a","tags":["[\"x\"]"],"skip":"Yes"}`:      "{a 0 true [x]}",
		`{"id":"a","tags":"[]"}`:                          "{a 0 false []}",
		`{"id":"a","tags":"[x] done"}`:                    "{a 0 false [[x] done]}",
		`{"id":"a","tags":"['x', 'y']"}`:                  "tags must be a JSON array of strings",
		`"{\"id\":\"a\"}"`:                                "{a 0 false []}",
		`"{id"`:                                           "the arguments are not JSON",
		``:                                                "id is missing",
		`{"id":null}`:                                     "id is missing",
		`["a"]`:                                           "the arguments must be an object",
		`{"id":{}}`:                                       "id must be a string",
		`{"id":"a","limit":-1}`:                           "limit must be a number from 0 up",
		`{"id":"a","limit":"NaN"}`:                        "limit must be a number from 0 up",
		`{"id":"a","skip":"probably"}`:                    "skip must be true or false",
		`{"id":"a","tags":[null]}`:                        "each of tags must be a string",
		`{"id":"a","as":null}`:                            `"as" is not a field of the arguments`,
	} {
		in, err := parseArguments[args]("open", schema, []byte(given))
		got := fmt.Sprint(in)
		if err != nil {
			got = refusal.From(err).Message
			testrig.Equal(t, "hint", refusal.From(err).Hint, "open takes: id (string, required), limit (integer), skip (boolean), tags (array).")
		}
		testrig.Equal(t, given, got, want)
	}
}
