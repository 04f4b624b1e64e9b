package harness

import (
	"net/http"
	"strconv"
)

// StartMoto runs moto's imitation of AWS, and returns its endpoint.
func StartMoto(t T, dir string) string {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	endpoint := "http://127.0.0.1:" + port
	Start(t, dir, func() error {
		response, err := http.Get(endpoint + "/moto-api/")
		if err != nil {
			return err
		}
		return response.Body.Close()
	}, "moto_server", "-H", "127.0.0.1", "-p", port)
	return endpoint
}
