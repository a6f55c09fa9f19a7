package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/modelrig"
	"github.com/saipost/saipost/internal/testrig/pgrig"
)

func TestEmbeddings(t *testing.T) {
	for _, store := range []string{"files", "PostgreSQL"} {
		t.Run(store, func(t *testing.T) {
			var database string
			if store != "files" {
				database = pgrig.Shared(t).Empty(t)
			}
			endpoint := modelrig.Start(t)
			runScriptsOn(t, "testdata/embeddings", database == "", func(env *testscript.Env) error {
				home := env.Getenv("SAIPOST_HOME")
				env.Setenv("ENDPOINT", endpoint.URL)
				env.Setenv("DSN", database)
				if err := command(home, "init").Run(); err != nil || database == "" {
					return err
				}
				d, err := startDaemon(home, "--database", database)
				if err == nil {
					env.Defer(func() { testrig.Must(t, d.stop()) })
				}
				return err
			})
		})
	}
}

func TestARunningMCPServerTakesUpAnEndpointAndOutlivesIt(t *testing.T) {
	home, endpoint := t.TempDir(), modelrig.Start(t)
	run(t, home, "init", "alice")
	alice := seated(t, home, "alice")
	alice.must(`^Nothing was recalled\.$`, "recall", "query", "automobile")
	run(t, home, "embeddings", "use", endpoint.URL+"/v1", "--model", "toy")
	alice.must(`memory by alice`, "remember", "text", "the car broke")
	alice.must(`BY MEANING ONLY.*the car broke.*may not answer it`, "recall", "query", "automobile")
	endpoint.Close()
	alice.must(`stored without a vector.*memory by alice`, "remember", "text", "the doctor came")
	alice.must(`the doctor came.*Searched by words alone: .* cannot be reached`, "recall", "query", "doctor")
}
