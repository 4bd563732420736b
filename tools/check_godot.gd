# Run by check_godot.py inside Godot, after the import.
extends SceneTree

var failures := 0


func check(passed: bool, claim: String) -> void:
	print("ok    " if passed else "FAIL  ", claim)
	failures += int(not passed)


func place(skeleton: Skeleton3D, bone: String) -> Vector3:
	return skeleton.get_bone_global_pose(skeleton.find_bone(bone)).origin


func _initialize() -> void:
	var scene: Node = load("res://avatar.glb").instantiate()
	root.add_child(scene)
	await process_frame
	var skeleton: Skeleton3D = scene.find_children("*", "Skeleton3D")[0]
	var player: AnimationPlayer = scene.find_children("*", "AnimationPlayer")[0]
	var mesh: MeshInstance3D = scene.find_children("*", "MeshInstance3D")[0]

	var map: BoneMap = load("res://bone_map.tres")
	var mapped := 0
	for index in map.profile.bone_size:
		var bone := skeleton.find_bone(map.get_skeleton_bone_name(map.profile.get_bone_name(index)))
		var parent := skeleton.find_bone(map.profile.get_bone_parent(index))
		mapped += int(bone >= 0 and skeleton.get_bone_parent(bone) == parent)
	check(mapped == map.profile.bone_size, "%d of %d humanoid bones are mapped, under the right parents" % [mapped, map.profile.bone_size])
	check(skeleton.name == "GeneralSkeleton", "the importer retargeted the skeleton")
	var box := mesh.get_aabb()
	check(mesh.skin != null and absf(box.position.y) < 0.005, "the mesh is skinned and stands on the floor, %.3f m tall" % box.size.y)
	var material: StandardMaterial3D = mesh.get_active_material(0)
	check(material.albedo_texture != null and material.normal_enabled, "the material has its colour and normal maps")

	var hand := place(skeleton, "LeftHand")
	player.play("photo")
	player.advance(0.5)
	check(place(skeleton, "LeftHand").distance_to(hand) > 0.001, "the clip 'photo' plays")
	player.stop()
	skeleton.reset_bone_poses()

	# A clip written against the profile alone, as a shared animation library is: the left knee bends by 90 degrees.
	var clip := Animation.new()
	var track := clip.add_track(Animation.TYPE_ROTATION_3D)
	var straight := map.profile.get_reference_pose(map.profile.find_bone("LeftLowerLeg")).basis.get_rotation_quaternion()
	clip.track_set_path(track, "%GeneralSkeleton:LeftLowerLeg")
	clip.rotation_track_insert_key(track, 0.0, straight)
	clip.rotation_track_insert_key(track, 0.5, straight * Quaternion(Vector3.RIGHT, PI / 2))
	var library := AnimationLibrary.new()
	library.add_animation("bend", clip)
	player.add_animation_library("humanoid", library)
	player.play("humanoid/bend")
	player.advance(0.5)
	var shin := (place(skeleton, "LeftFoot") - place(skeleton, "LeftLowerLeg")).normalized()
	check(shin.z < -0.95, "a clip made for the humanoid profile bends the knee backwards")
	quit(int(failures > 0))
