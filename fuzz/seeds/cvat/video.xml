<annotations><meta><original_size><width>32</width><height>24</height></original_size></meta>
<track label="cat"><box frame="0" outside="0" xtl="2" ytl="2" xbr="12" ybr="9"/></track></annotations>
