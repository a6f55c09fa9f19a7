package metrics

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

func TestSeatsPastTheCapShareOneSeries(t *testing.T) {
	var status postoffice.Status
	for i := range maxSeats + 50 {
		status.Seats = append(status.Seats, postoffice.SeatStatus{Seat: fmt.Sprint("seat", i), Overdue: 2})
	}
	var page Page
	page.Status(status)
	testrig.Equal(t, "series", strings.Count(page.String(), "\nsaipost_overdue_messages{"), maxSeats+1)
	testrig.Equal(t, "the rest", strings.Contains(page.String(), `overdue_messages{seat="(others)"} 100`+"\n"), true)
}
