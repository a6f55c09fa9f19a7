//go:build tokenizer

// Counter reads a JSON list of texts, and writes how many tokens each has in each encoding.
//
// The build tag keeps it from linters, which take half a minute over the tokenizer's 400,000 lines of vocabulary.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/tiktoken-go/tokenizer/codec"
)

func main() {
	var texts []string
	if err := json.NewDecoder(os.Stdin).Decode(&texts); err != nil {
		log.Fatal(err)
	}
	counts := map[string][]int{}
	for name, encoding := range map[string]*codec.Codec{"cl100k": codec.NewCl100kBase(), "o200k": codec.NewO200kBase()} {
		for _, text := range texts {
			n, err := encoding.Count(text)
			if err != nil {
				log.Fatal(err)
			}
			counts[name] = append(counts[name], n)
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(counts); err != nil {
		log.Fatal(err)
	}
}
