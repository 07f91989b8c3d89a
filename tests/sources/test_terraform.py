import json

import pytest

from sselint.sources.resources import ResourceIndex, find_resources

CONTEXT = """
variable "null" { default = null }
variable "required" {}
variable "shaped" {
  type    = map(object({ seconds = optional(number, 61), other = optional(string) }))
  default = { x = {} }
}
locals {
  m    = { a = 1, b = 2, none = null }
  rows = [{ k = "x", v = 1 }, { k = "x", v = 2 }]
  loop = local.loop
  text = <<-EOT
    a ${local.m.a}
      b
    EOT
}
"""


def evaluated(read, expression):
    return read({"main.tf": f'{CONTEXT}resource "t" "r" {{\n  x = {expression}\n}}'})["t.r"]["x"]


# Terraform 1.11 gives each of these results.
@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("local.m.a + local.m.b * 3 - 4", "3"),
        ("100 / 10 / 5", "2"),
        ("(local.m.a + 1) * 60", "120"),
        ("true ? 1 : false ? 2 : 3", "1"),
        ("local.m.a == 2 || !(local.m.b > 2) ? 600 : 60", "600"),
        ("var.null != null ? var.null : 5", "5"),
        ('" é ${local.m.a} ${"b"} "', " é 1 b "),
        (r'"a\"b\n$${x}"', 'a"b\n${x}'),
        ("local.text", "a 1\n  b\n"),
        ("try(local.m.other.deeper, local.rows[5], 8)", "8"),
        ("try(local.m.none, 8)", None),
        ('lookup(local.m, "z", 4)', "4"),
        ("coalesce(var.null, 600)", "600"),
        ("merge([local.m, { a = 3 }]...).a", "3"),
        ("max(local.rows[*].v...)", "2"),
        ("{ for row in local.rows : row.k => row.v... }.x[1]", "2"),
        ('join(",", [for k, v in local.m : "${k}=${v}" if v != null])', "a=1,b=2"),
        ('format("%s-%d", "a", 3)', "a-3"),
        (r'jsondecode("{\"a\": 60}").a', "60"),
        ('var.shaped["x"].seconds', "61"),
        ("try(var.shaped.x.other, 1)", None),
    ],
)
def test_expressions(read, expression, text):
    value = evaluated(read, expression)
    assert (value.text, value.unknown) == (text, False)


@pytest.mark.parametrize(
    "expression",
    [
        "var.required",
        "var.undeclared * 2",
        "var.required ? 60 : 600",
        'lookup(var.required, "a", 600)',
        "try(var.required.a, 600)",
        "merge({ a = 600 }, var.required).a",
        "data.aws_ssm_parameter.p.value",
        'terraform.workspace == "prod" ? 600 : 60',
        "local.loop",
        "1 / 0",
        "uuid()",
        "(" * 2000 + "1" + ")" * 2000,
    ],
    ids=lambda expression: expression[:40],
)
def test_what_cannot_be_worked_out_is_unknown_and_says_why(read, expression):
    value = evaluated(read, expression)
    assert value.unknown
    assert value.provenance


def test_values_that_double_are_stopped(read):
    lists = "".join(f"l{n} = concat(local.l{n - 1}, local.l{n - 1})\n" for n in range(1, 40))
    texts = "".join(f't{n} = "${{local.t{n - 1}}}${{local.t{n - 1}}}"\n' for n in range(1, 40))
    body = 'resource "t" "r" {\n a = length(local.l39)\n b = local.t39\n}'
    resource = read({"main.tf": f'locals {{\nl0 = [1]\nt0 = "x"\n{lists}{texts}}}\n{body}'})["t.r"]
    assert resource["a"].unknown
    assert resource["b"].unknown


VARIABLE = 'variable "v" { default = 1 }\nresource "t" "r" { x = var.v }'


@pytest.mark.parametrize(
    ("files", "named", "number"),
    [
        ({"prod.tfvars": "v = 4"}, [], 4),
        ({"example.tfvars": "v = 4"}, [], 1),
        ({"terraform.tfvars": "v = 2"}, [], 2),
        ({"terraform.tfvars": "v = 2", "a.auto.tfvars.json": '{"v": 3}'}, [], 3),
        ({"a.auto.tfvars": "v = 3", "env/prod.tfvars": "v = 4"}, ["env/prod.tfvars"], 4),
        ({"a_override.tf": 'resource "t" "r" { x = 5 }'}, [], 5),
    ],
)
def test_variable_files_and_overrides_in_terraforms_order(read, files, named, number):
    assert read({"main.tf": VARIABLE, **files}, ".", *named)["t.r"]["x"].number == number


def test_a_variable_file_that_is_not_loaded_is_named(read):
    read({"main.tf": VARIABLE, "example.tfvars": "v = 4"})
    assert "example.tfvars" in read.project.skipped[0].file


def test_a_named_file_takes_variables_but_no_resources_from_its_neighbours(read):
    found = read({"a.tf": 'resource "t" "a" { x = var.v }', "b.tf": VARIABLE, "c.tf": "{{"}, "a.tf")
    assert list(found) == ["t.a"]
    assert found["t.a"]["x"].provenance == "from the default of var.v (b.tf:1)"
    assert read.project.problems == []


def test_a_module_is_read_with_each_callers_arguments_and_not_alone(read):
    calls = 'module "a" {\n source = "./m"\n v = 7\n}\nmodule "b" { source = "./m" }'
    found = read({"main.tf": calls, "m/main.tf": VARIABLE})
    assert {address: found[address]["x"].number for address in found} == {"module.a.t.r": 7, "module.b.t.r": 1}


def test_references_pass_through_outputs_and_unknown_counts(read):
    found = read(
        {
            "main.tf": 'module "m" { source = "./m" }\nresource "t" "user" { link = module.m.arn }',
            "m/main.tf": 'resource "t" "r" { count = var.n }\noutput "arn" { value = t.r[0].arn }',
        }
    )
    [target] = ResourceIndex(found.values()).find(found["t.user"]["link"])
    assert (target.address, target.certain) == ("module.m.t.r", False)


def test_count_for_each_and_dynamic_blocks(read):
    found = read(
        {
            "main.tf": """
                resource "t" "none" { count = 0 }
                resource "t" "r" {
                  for_each = { a = [1, 2] }
                  part { x = 0 }
                  dynamic "part" {
                    for_each = each.value
                    iterator = it
                    content { x = it.value }
                  }
                }
            """
        }
    )
    assert list(found) == ['t.r["a"]']
    assert [part["x"].number for part in found['t.r["a"]']["part"].items] == [0, 1, 2]


def test_the_json_syntax(read):
    text = {"variable": {"v": {"default": 5}}, "resource": {"t": {"r": {"x": "${var.v * 2}", "part": {"y": 3}}}}}
    resource = read({"main.tf.json": json.dumps(text)})["t.r"]
    assert (resource["x"].number, resource["part"]["y"].number) == (10, 3)


@pytest.mark.parametrize(
    "source",
    ["terraform-aws-modules/alb/aws", "git::https://github.com/terraform-aws-modules/terraform-aws-alb.git?ref=v9"],
)
def test_a_registry_module_has_one_type(read, source):
    found = read({"main.tf": f'module "m" {{ source = "{source}" }}'}, types=["module:terraform-aws-modules/alb/aws"])
    assert list(found) == ["module.m"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('resource "t" "r" {\n  x = 1\n', "not valid Terraform"),
        ('resource "t" "r" { count = 1000000 }', "above the limit"),
        ("".join(f'resource "t" "r{n}" {{ count = 9000 }}\n' for n in range(9)), "steps to expand"),
        ('resource "t" "r" {}\nmodule "m" { source = "./" }', "deeper than the limit"),
    ],
    ids=["syntax", "count", "instances", "cycle"],
)
def test_bad_source_is_a_problem(read, text, cause):
    read({"main.tf": text})
    [problem] = read.project.problems
    assert cause in problem.message
    assert problem.file == "main.tf"


def test_unrelated_source_is_not_parsed(read):
    assert read({"main.tf": 'resource "other" "r" { broken'}, types=["aws_lb"]) == {}
    assert read.project.problems == []


def test_nothing_outside_a_confined_checkout_is_read(read, workspace):
    files = {
        "outside/main.tf": 'resource "t" "secret" {}',
        "inside/main.tf": 'module "m" { source = "../outside" }\nresource "t" "r" { x = file("../outside/main.tf") }',
    }
    found = read(files, "inside", confine_to=str(workspace.path / "inside"))
    assert "module.m.t.secret" not in found
    assert found["t.r"]["x"].unknown


def test_resources_are_shared_among_callers(read):
    resource = read({"main.tf": VARIABLE})["t.r"]
    assert find_resources(read.project, ["t"]) == [resource]


def plan():
    listed = [
        {"address": "t.a[1]", "type": "t", "name": "a", "values": {"password": "hunter2", "x": 60}},
        {"address": "t.b[0]", "type": "t", "name": "b", "values": {}},
        {"address": "t.b[1]", "type": "t", "name": "b", "values": {}},
    ]
    expressions = {"link": {"references": ["t.b", "count.index"]}, "late": {"references": ["var.v"]}}
    marks = {"link": True, "late": True, "unset": True}
    return {
        "terraform_version": "1.11.4",
        "planned_values": {"root_module": {"resources": listed}},
        "resource_changes": [{"address": "t.a[1]", "change": {"after_unknown": marks}}],
        "configuration": {"root_module": {"resources": [{"address": "t.a", "expressions": expressions}]}},
    }


def test_a_plan_tells_unset_from_unknown_and_links_twin_instances(read):
    found = read({"plan.json": json.dumps(plan())})
    resource = found["t.a[1]"]
    assert resource["late"].unknown
    assert resource["unset"].absent
    assert ResourceIndex(found.values()).find(resource["link"]) == [found["t.b[1]"]]


def test_a_span_in_a_plan_holds_its_own_value_alone(read):
    text = json.dumps(plan(), indent=2)
    span = read({"plan.json": text})["t.a[1]"]["x"].span
    assert span.source.text == text.splitlines()[span.line - 1]
    assert read({"plan.json": json.dumps(plan())})["t.a[1]"]["x"].span.source.text.strip() == '"x": 60'


def test_raw_state_is_read_unless_its_source_is(read):
    instance = {"index_key": "k", "attributes": {"x": 60}}
    listed = [{"module": "module.m", "mode": "managed", "type": "t", "name": "s", "instances": [instance]}]
    state = json.dumps({"version": 4, "terraform_version": "1.11.4", "lineage": "0", "resources": listed})
    assert read({"terraform.tfstate": state})['module.m.t.s["k"]']["x"].number == 60
    assert list(read({"main.tf": VARIABLE})) == ["t.r"]
    assert len(read({}, ".", "terraform.tfstate")) == 2


@pytest.mark.parametrize(("literal", "number"), [("1e2", 100), ("6E+2", 600), ("1500e-1", 150), ("1.5e2", 150)])
def test_numbers_with_an_exponent(read, literal, number):
    resource = read({"main.tf": f'resource "t" "r" {{\n  x = {literal}\n  y = "1e2"\n}}'})["t.r"]
    assert (resource["x"].number, resource["y"].text) == (number, "1e2")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = 5m", "takes no unit"),
        ("x =", "value is missing"),
        ('x = "300', "quote is not closed"),
        ("x = '300'", "double quotes"),
        ("<<<<<<< HEAD", "merge conflict"),
    ],
)
def test_a_typo_is_named_on_its_own_line(read, line, cause):
    read({"main.tf": f'resource "t" "r" {{\n  a = 1\n  {line}\n  y = "z"\n  logs {{}}\n}}\n'.replace("  <", "<")})
    [problem] = read.project.problems
    assert (problem.line, cause in problem.message) == (3, True)


@pytest.mark.parametrize(("literal", "number"), [("1e2", 100), ("5m", None)])
def test_the_end_of_a_number_is_not_taken_for_the_next_block(read, literal, number):
    resource = read({"main.tf": f'resource "t" "r" {{\n  x = {literal}\n  logs {{}}\n}}\n'}).get("t.r")
    assert (resource and resource["x"].number) == number


TRIMMED = {"address": "t.r", "mode": "managed", "type": "t", "name": "r"}


@pytest.mark.parametrize(
    "document",
    [
        {"planned_values": {"root_module": {"resources": [{**TRIMMED, "values": {"x": 30}}]}}},
        {"values": {"root_module": {"resources": [{**TRIMMED, "values": {"x": 30}}]}}},
        {"version": 4, "resources": [{**TRIMMED, "instances": [{"attributes": {"x": 30}}]}]},
        {
            "resource_changes": [
                {**TRIMMED, "change": {"after": {"x": 30}}},
                {**TRIMMED, "address": "t.deleted", "change": {"before": {"x": 1}, "after": None}},
            ]
        },
    ],
)
def test_a_plan_or_state_that_was_trimmed_to_its_resources(read, document):
    resources = read({"trimmed.json": json.dumps(document)})
    assert {address: resource["x"].number for address, resource in resources.items()} == {"t.r": 30}
