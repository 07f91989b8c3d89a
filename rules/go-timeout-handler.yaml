summary: Timeout middleware in Go keeps the whole response
why: >
  http.TimeoutHandler keeps all that the handler writes, so that it can still answer 503 at its limit. A longer limit
  is no fix. Echo's Timeout middleware is built on it, and there the first Flush panics. gin-contrib/timeout keeps the
  response too.
sources:
  - https://pkg.go.dev/net/http#TimeoutHandler
  - https://github.com/labstack/echo/blob/v4.12.0/middleware/timeout.go
  - https://github.com/gin-contrib/timeout/blob/master/writer.go
bad:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"
    )

    func chat(w http.ResponseWriter, r *http.Request) {
      w.Header().Set("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(w, "data: %s\n\n", word)
        http.NewResponseController(w).Flush()
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      mux := http.NewServeMux()
      mux.HandleFunc("/chat", chat)
      http.ListenAndServe("localhost:8080", http.TimeoutHandler(mux, time.Hour, "too slow"))
    }
good:
  main.go: |
    package main

    import (
      "fmt"
      "net/http"
      "time"
    )

    func chat(w http.ResponseWriter, r *http.Request) {
      w.Header().Set("Content-Type", "text/event-stream")
      for _, word := range []string{"one", "at a", "time"} {
        fmt.Fprintf(w, "data: %s\n\n", word)
        http.NewResponseController(w).Flush()
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      api, mux := http.NewServeMux(), http.NewServeMux()
      mux.Handle("/", http.TimeoutHandler(api, time.Hour, "too slow"))
      mux.HandleFunc("/chat", chat)
      http.ListenAndServe("localhost:8080", mux)
    }
