summary: Spring MVC's async timeout ends the stream
why: >
  An emitter that is made with no timeout takes MVC's default. Unless that is set, the servlet container's applies,
  which is 30 s. The limit is on the whole response, so a heartbeat does not help, and the stream ends with no error.
  A StreamingResponseBody is under the same limit, and a Flux is not.

  A timeout that is given to the emitter is taken as meant, and becomes the stream's max_duration.
sources:
  - https://docs.spring.io/spring-framework/reference/web/webmvc/mvc-ann-async.html
  - https://github.com/spring-projects/spring-boot/issues/19092
bad:
  Chat.java: |
    import org.springframework.web.bind.annotation.*;
    import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

    @RestController
    class Chat {
        @GetMapping("/chat")
        SseEmitter chat() {
            return Answers.sendTo(new SseEmitter());
        }
    }
good:
  Chat.java: |
    import org.springframework.web.bind.annotation.*;
    import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

    @RestController
    class Chat {
        @GetMapping("/chat")
        SseEmitter chat() {
            return Answers.sendTo(new SseEmitter(0L));
        }
    }
