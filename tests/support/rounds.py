"""Recorded rounds, and loops that run an AnalysisCache's resumable methods to completion."""

import icebreaker as game


def create_record(position, moves):
    record = game.GameRecord((position,))
    for move in moves:
        record = record.add_move(move, game.do_move(record.positions[-1], move))
    return record


def play_round(position, choose_move):
    """Return the record of a round in which `choose_move(position)` plays both sides."""
    record = game.GameRecord((position,))
    while not game.primitive_position(position):
        move = choose_move(position)
        position = game.do_move(position, move)
        record = record.add_move(move, position)
    return record


def review_round(record, cache=None, should_stop=game.never_stop):
    cache = cache or game.AnalysisCache()
    while not cache.is_reviewed(record):
        cache.review(record, should_stop)
    return cache.get_annotations(record)


def analyse_position(cache, position, seconds, move_prefix=(), should_stop=game.never_stop):
    """Return the hint after `seconds`. As in the game, only a finished hint marks squares."""
    marks_squares = seconds == game.HINT_SECONDS
    while not cache.is_analysed(position, move_prefix, seconds, marks_squares):
        cache.analyse(position, move_prefix, seconds, should_stop, marks_squares)
    return cache.get_hint(position, move_prefix)


def coach_move(cache, position, move, should_stop=game.never_stop):
    for analysed in position, game.do_move(position, move):
        analyse_position(cache, analysed, game.COACH_SECONDS, (), should_stop)
    while not cache.get_annotation(position, move):
        cache.annotate(position, move, should_stop)
    return cache.get_annotation(position, move)


def find_variation(cache, position, move, should_stop=game.never_stop):
    while not cache.get_variation(position, move):
        cache.find_variation(position, move, should_stop)
    return cache.get_variation(position, move)
