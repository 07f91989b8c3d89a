summary: A Go handler's events are never flushed
why: >
  net/http sends nothing until its buffer is full, the handler flushes or the handler returns. A flush is also lost
  behind middleware whose ResponseWriter has neither Flush nor Unwrap. With Unwrap alone, http.NewResponseController
  works and w.(http.Flusher) does not.
sources:
  - https://pkg.go.dev/net/http#Flusher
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
        time.Sleep(400 * time.Millisecond)
      }
    }

    func main() {
      http.HandleFunc("/chat", chat)
      http.ListenAndServe("localhost:8080", nil)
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
      http.HandleFunc("/chat", chat)
      http.ListenAndServe("localhost:8080", nil)
    }
