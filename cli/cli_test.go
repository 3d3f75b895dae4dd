package cli

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestASignalsEchoIsNoSecondOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signals, states := make(chan os.Signal, 2), make(chan string, 2)
		go func() {
			awaitInsistence(signals, func() { states <- "interrupted" })
			states <- "ended"
		}()
		signals <- os.Interrupt
		signals <- os.Interrupt
		require.Equal(t, "interrupted", <-states)
		time.Sleep(time.Second)
		require.Empty(t, states)
		signals <- os.Interrupt
		require.Equal(t, "ended", <-states)
	})
}
