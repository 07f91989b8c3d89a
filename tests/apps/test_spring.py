import pytest

RULE = "spring-async-timeout"
RESOURCES = "src/main/resources/"
CONTROLLER = """
    @RestController
    class Chat {
        private static final long HOUR = 60 * 60 * 1000L;
        private final Rooms rooms;

        @GetMapping(value = "/chat", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        %s chat() { return %s; }
    }
"""
ROOMS = "class Rooms { SseEmitter join() { return new SseEmitter(%s); } }"
CONFIG = "class Web { void configureAsyncSupport(AsyncSupportConfigurer it) { it.setDefaultTimeout(%s); } }"


def judged(workspace, files, made="new SseEmitter()", returns="SseEmitter"):
    return workspace.write({"pom.xml": "<project/>", "Chat.java": CONTROLLER % (returns, made), **files}).report(
        "check"
    )


@pytest.mark.parametrize(
    ("returns", "made", "files", "expected"),
    [
        ("SseEmitter", "new SseEmitter()", {}, "error"),
        ("SseEmitter", "new SseEmitter(null)", {}, "error"),
        ("SseEmitter", "new SseEmitter(-1L)", {}, None),
        ("SseEmitter", "new SseEmitter(10_000L)", {}, None),
        ("SseEmitter", "new SseEmitter(settings.timeout())", {}, None),
        ("SseEmitter", "new SseEmitterUtf8()", {}, None),
        ("SseEmitter", "rooms.join()", {"Rooms.java": ROOMS % ""}, "error"),
        ("SseEmitter", "rooms.join()", {"Rooms.java": ROOMS % "0L", "B.java": ROOMS.replace("Rooms", "B") % ""}, None),
        ("SseEmitter", "full ? new SseEmitter() : rooms.join()", {"Rooms.java": ROOMS % "0L"}, None),
        ("ResponseBodyEmitter", "new ResponseBodyEmitter()", {}, "error"),
        ("ResponseEntity<StreamingResponseBody>", "ResponseEntity.ok(out -> rooms.write(out))", {}, "error"),
        ("Flux<String>", "rooms.words()", {"Rooms.java": ROOMS % ""}, None),
    ],
)
def test_what_the_handler_returns(workspace, returns, made, files, expected):
    assert judged(workspace, files, made, returns)["rules"].get(RULE) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({RESOURCES + "application.properties": "spring.mvc.async.request-timeout=-1"}, None),
        ({RESOURCES + "application.properties": "# spring.mvc.async.request-timeout=-1"}, "error"),
        ({RESOURCES + "application.properties": b"spring.mvc.async.requestTimeout = 60000\r\n"}, "error"),
        ({RESOURCES + "application.yml": "spring:\n  mvc.async:\n    request-timeout: 1h"}, None),
        ({RESOURCES + "application.yml": "spring:\n  kafka:\n    request-timeout: 1h"}, "error"),
        ({RESOURCES + "application.yml": "v: @v@\nspring:\n mvc:\n  async:\n   request-timeout: PT1H"}, None),
        ({RESOURCES + "application-prod.yml": "spring.mvc.async.request-timeout: ${LIMIT:2m}"}, "error"),
        ({RESOURCES + "application.yml": "spring.mvc.async.request-timeout: ${LIMIT}"}, "note"),
        ({RESOURCES + "application.yml": "spring.config.import: configserver:http://config"}, "note"),
        ({RESOURCES + "web-servlet.xml": '<mvc:async-support default-timeout="-1"/>'}, None),
        ({"Dockerfile": "FROM java\nCOPY . .\nENV SPRING_MVC_ASYNC_REQUESTTIMEOUT=-1"}, None),
        ({"Dockerfile": "FROM java\nCOPY . .\nCMD java -jar a.jar --spring.mvc.async.request-timeout=1h"}, None),
        ({"Web.java": CONFIG % "Duration.ofHours(1).toMillis()"}, None),
        ({"Web.java": CONFIG % "45_000", "application.properties": "spring.mvc.async.request-timeout=-1"}, "error"),
        (
            {
                "Web.java": "import x;\n@EnableWebMvc class W {}",
                "application.yml": "spring.mvc.async.request-timeout: -1",
            },
            "error",
        ),
    ],
)
def test_where_the_default_is_set(workspace, files, expected):
    assert judged(workspace, files)["rules"].get(RULE) == expected


@pytest.mark.parametrize(("timeout", "fails"), [("TimeUnit.SECONDS.toMillis(45)", False), ("HOUR", True), ("0L", True)])
def test_the_emitters_own_timeout_is_how_long_the_stream_lasts(workspace, timeout, fails):
    nginx = "server { location = /chat { proxy_pass http://app:8080; proxy_buffering off; proxy_http_version 1.1; } }"
    rules = judged(workspace, {"nginx.conf": nginx}, f"new SseEmitter({timeout})")["rules"]
    assert list(rules) == ["nginx-read-timeout"] * fails


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (": SseEmitter { return SseEmitter() }", "error"),
        (" = SseEmitter().also(rooms::add)", "error"),
        (": SseEmitter = SseEmitter(Long.MAX_VALUE)", None),
        (": Flow<ServerSentEvent<String>> = rooms.words()", None),
    ],
)
def test_kotlin(workspace, body, expected):
    source = f'@RestController\nclass Chat {{\n    @GetMapping("/chat")\n    fun chat(){body}\n}}\n'
    report = workspace.write({"build.gradle.kts": "", "Chat.kt": source}).report("check")
    assert report["streams"] and report["rules"].get(RULE) == expected


def test_a_package_that_is_named_example_is_no_example(workspace):
    text = 'class Feed { @GetMapping("/feed") SseEmitter feed() { return new SseEmitter(); } }'
    workspace.write({"pom.xml": "", "src/main/java/com/example/demo/Feed.java": text})
    assert workspace.report("check")["rules"] == {"spring-async-timeout": "error"}
