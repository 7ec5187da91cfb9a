from collections import defaultdict

# What these take is particular to each task, and so is their help.
OWN_HELP = {"--output", "--method", "--model", "--protocol", "--subject", "--neutral"}
# Each field has its own use for this word: a number to learn, or an angle to reach.
TWO_MEANINGS = {"--target"}
# `convert` keeps what a file has, but `record` saves pictures of a person only when asked.
OWN_DEFAULT = {"--colour"}


def test_an_option_is_spelled_and_described_alike_in_every_command(commands):
    spellings, meanings = defaultdict(set), defaultdict(set)
    for command in commands.values():
        for option in (each for each in command.params if each.param_type_name == "option"):
            for name in option.opts:
                spellings[name].add(tuple(option.opts))
            meanings[option.opts[0]].add((option.help, option.default))
    assert {name for name, found in spellings.items() if len(found) > 1} == set()
    assert {name for name, found in meanings.items() if len(found) > 1} <= OWN_HELP | TWO_MEANINGS | OWN_DEFAULT
    assert all(len(meanings[name]) == 2 for name in TWO_MEANINGS)


def test_every_command_that_gives_results_has_json(commands):
    lacking = {name for name, command in commands.items() if "as_json" not in {each.name for each in command.params}}
    assert lacking == {"app", "demo"}
