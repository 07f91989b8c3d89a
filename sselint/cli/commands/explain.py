import click

from sselint.cli.options import complete_rule
from sselint.cli.output import write
from sselint.engine.rule_files import load_rule
from sselint.engine.rules import rule_ids
from sselint.report.rule_page import render_list, render_reference, render_rule


@click.command("explain")
@click.argument("rule", required=False, shell_complete=complete_rule)
@click.option("--markdown", is_flag=True, help="Print the rule reference as Markdown.")
def command(rule: str | None, markdown: bool) -> None:
    """List the rules, or explain one."""
    rules = [load_rule(rule_id) for rule_id in ([rule.lower()] if rule else rule_ids())]
    write(render_reference(rules) if markdown else render_rule(rules[0]) if rule else render_list(rules))
