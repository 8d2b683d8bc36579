from binvqa.drawing import instances


def scene_of(*objects, park=True, **keys):
    """Each object is an instance, or a name with x and y."""
    made = [item if isinstance(item, dict) else instances.new(item[0], park, *item[1:]) for item in objects]
    return instances.with_present({"sceneType": "Park-All" if park else "Living-All", **keys}, made)
